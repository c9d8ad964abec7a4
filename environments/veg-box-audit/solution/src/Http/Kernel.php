<?php

declare(strict_types=1);

namespace Farm\Http;

use Farm\Support\Log;
use Throwable;

final class Kernel
{
    public static function handle(Request $request): Response
    {
        try {
            $router = new Router();
            (require __DIR__ . '/../routes.php')($router);
            return $router->dispatch($request);
        } catch (HttpError $error) {
            return Response::json(['error' => $error->getMessage()], $error->getCode());
        } catch (Throwable $error) {
            Log::error('request failed', $error, ['request' => "$request->method $request->path"]);
            return Response::json(['error' => 'Something went wrong. Please try again'], 503);
        }
    }
}
