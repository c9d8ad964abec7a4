# Runs faultlab itself in a container. See "In a container" in isolation.md.
FROM python:3.12-bookworm

# Add your app's language here, such as golang, ruby-full or php-cli.
RUN apt-get update && apt-get install -y --no-install-recommends nodejs npm postgresql && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /faultlab/
COPY faultlab /faultlab/faultlab
COPY graders /faultlab/graders
COPY webhook_replayer /faultlab/webhook_replayer
COPY environments /faultlab/environments
RUN pip install --no-cache-dir "/faultlab[postgres]"

WORKDIR /app
# Packages that were installed for another system are left out. The manifest's `build` installs them anew.
ENTRYPOINT ["sh", "-c", "tar -C /source --exclude=node_modules --exclude=.venv --exclude=.faultlab -c . | tar -x && exec faultlab run --out /out \"$@\"", "sh"]
