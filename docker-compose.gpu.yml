# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up --build
x-gpu: &gpu
  environment:
    SONOKINE_DEVICE: cuda # stop with a message, rather than run on the CPU
  deploy:
    resources:
      reservations:
        devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

services:
  sonokine:
    <<: *gpu
    build: { target: cuda }
    image: sonokine:cuda
    restart: on-failure:3
    mem_limit: 6g
    memswap_limit: 6g
  train: *gpu
