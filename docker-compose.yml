name: sonokine

x-locked-down: &locked-down
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  sonokine:
    <<: *locked-down
    build: { context: ., dockerfile: docker/Dockerfile, target: cpu }
    image: sonokine:cpu
    pull_policy: never
    restart: unless-stopped
    networks: [inside]
    tmpfs: ["/tmp:size=600m,mode=1777"] # uploads never touch a disk
    mem_limit: 2g
    memswap_limit: 2g
    stop_grace_period: 150s
    volumes: ["./own-models:/models:ro"]
    environment:
      SONOKINE_MODELS: /models
      SONOKINE_DEFAULT: ${SONOKINE_DEFAULT:-}
      SONOKINE_API_KEY: ${SONOKINE_API_KEY:-}
      SONOKINE_ALLOWED_HOSTS: sonokine,proxy,${SONOKINE_ALLOWED_HOSTS:-} # the services' own names, then yours

  proxy:
    <<: *locked-down
    image: nginx:1.28-alpine
    user: "101:101"
    entrypoint: [nginx, -g, "daemon off;"]
    restart: unless-stopped
    networks: [inside, outside]
    ports: ["127.0.0.1:${SONOKINE_PORT:-8000}:8080"]
    tmpfs: ["/tmp:size=2g,mode=1777"]
    stop_grace_period: 150s
    volumes: ["./docker/nginx.conf:/etc/nginx/nginx.conf:ro"]
    depends_on:
      sonokine: { condition: service_healthy }

  train:
    <<: *locked-down
    profiles: [train]
    build: { context: ., dockerfile: docker/Dockerfile, target: train }
    image: sonokine:train
    pull_policy: never
    user: ${SONOKINE_USER:-1000:1000} # who owns own-models/
    network_mode: none
    tmpfs: ["/tmp:mode=1777"]
    volumes: ["./own-models:/models", "./data:/data:ro"]

networks:
  inside: { internal: true }
  outside: {}
