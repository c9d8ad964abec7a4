FROM python:3.12-slim
WORKDIR /app
COPY requirements.txt .
RUN python -m venv .venv && .venv/bin/pip install --no-cache-dir -r requirements.txt
ENV PATH=/app/.venv/bin:$PATH
COPY . .
ENV DATABASE_PATH=/state/hub.db
VOLUME /state
EXPOSE 8000
CMD python -m hub migrate && (python -m hub worker &) && exec python -m waitress --listen=0.0.0.0:8000 --threads=12 hub.app:app
