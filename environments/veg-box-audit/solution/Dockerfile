FROM php:8.2-cli
RUN apt-get update && apt-get install -y --no-install-recommends libpq-dev \
    && docker-php-ext-install pdo_pgsql opcache && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY . .
ENV PHP_CLI_SERVER_WORKERS=4
EXPOSE 8000
CMD php bin/farm.php migrate && (php bin/farm.php work & exec php -S 0.0.0.0:8000 public/index.php)
