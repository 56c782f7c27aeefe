# A Qdrant for lingxi on this machine: docker compose up -d
# See docs/sharing.md before opening it to a network.
services:
  qdrant:
    image: qdrant/qdrant:v1.18.3
    restart: unless-stopped
    ports:
      - 127.0.0.1:6334:6334 # gRPC, which lingxi uses
      - 127.0.0.1:6333:6333 # REST and the dashboard
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
      QDRANT__SERVICE__API_KEY: # passed on if it is set
    volumes:
      - qdrant:/qdrant/storage

volumes:
  qdrant:
