#!/usr/bin/env bash
# Check the deployment on a machine with no Docker engine. It needs Python 3.14, curl and the docker-compose binary.
# The compose files are validated, and the cpu target's own COPY and RUN lines are run in an empty directory.
set -euo pipefail
cd "$(dirname "$0")/.."
compose=${COMPOSE:-docker-compose}
$compose config -q
$compose -f docker-compose.yml -f docker-compose.gpu.yml --profile train config -q

root=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; rm -rf "$root"' EXIT
mkdir "$root/src" "$root/tmp"
sed -n '/AS dependencies/,/AS build-cuda/p' docker/Dockerfile | while read -r instruction operands; do
  case $instruction in
    COPY)
      read -ra paths <<<"$operands"
      mkdir -p "$root/src/${paths[-1]}"
      for source in "${paths[@]:0:${#paths[@]}-1}"; do
        cp -r "$source$([ -d "$source" ] && echo /.)" "$root/src/${paths[-1]}"
      done ;;
    RUN) (cd "$root/src" && PIP_QUIET=1 bash -c "${operands//\/opt\//$root/}") ;;
  esac
done
rm -r "$root/src"
if "$root/sonokine/bin/python" -c "import torch" 2>/dev/null; then echo "torch is in the image" >&2; exit 1; fi

cd "$root"
env -i PATH="$root/sonokine/bin" HOME="$root/tmp" TMPDIR="$root/tmp" SONOKINE_DEVICE=cpu sonokine serve &
curl -sS --fail --retry 60 --retry-connrefused --retry-delay 1 -o /dev/null 127.0.0.1:8000/health/ready 2>/dev/null
sed -n 's/^ *CMD \["python", "-c", "\(.*\)"\]/\1/p' "$OLDPWD/docker/Dockerfile" | sonokine/bin/python -
sonokine/bin/sonokine example files >/dev/null
curl -sS --fail-with-body -F pre=@files/pre.npy -F post=@files/post.npy -F format=png -o strain.png 127.0.0.1:8000/v1/strain
curl -sS --fail-with-body -F sweep=@files/sweep.npz -o volume.nrrd 127.0.0.1:8000/v1/volume
[ -z "$(ls -A tmp)" ]
echo "The image's install, start and health check work."
