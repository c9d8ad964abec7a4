FROM node:22-slim
WORKDIR /app
COPY package.json .
RUN npm install --omit=dev --no-audit --no-fund
COPY . .
ENV HOST=0.0.0.0 PORT=8000
EXPOSE 8000
CMD node data/restore.js && node bin/migrate.js && (node bin/worker.js & exec node bin/server.js)
