// Package api is the HTTP API. Its one table of routes also yields the OpenAPI document.
package api

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"lingxi/internal/service"
	"lingxi/knowledge/search"
)

type api struct {
	svc *service.Service
}

// Mount adds the routes to a router.
func Mount(router *echo.Echo, svc *service.Service) {
	a := api{svc}
	for _, op := range []operation{
		route("GET /healthz", "health", "Report whether searches can be answered", a.health),
		route("POST /v1/search", "search", "Find an issue's precedents and suspects", a.search),
	} {
		router.Add(op.method, op.path, op.handle)
	}
}

// Health is the answer of a server that is ready.
type Health struct {
	Status string `json:"status"`
}

func (a api) health(ctx context.Context, _ nothing) (Health, error) {
	if _, err := a.svc.Repositories(ctx); err != nil {
		// Anyone may ask, so the cause goes to the log alone.
		return Health{}, echo.NewHTTPError(http.StatusServiceUnavailable, "the catalog cannot be reached").SetInternal(err)
	}
	return Health{Status: "ok"}, nil
}

func (a api) search(ctx context.Context, request service.SearchRequest) (search.Result, error) {
	request.Want = true
	return a.svc.Search(ctx, request)
}
