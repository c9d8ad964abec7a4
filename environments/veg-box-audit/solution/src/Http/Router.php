<?php

declare(strict_types=1);

namespace Farm\Http;

final class Router
{
    private array $routes = [];

    public function open(string $route, array $action): void
    {
        $this->routes[$route] = ['open', $action];
    }

    public function customer(string $route, array $action): void
    {
        $this->routes[$route] = ['customer', $action];
    }

    public function staff(string $route, array $action): void
    {
        $this->routes[$route] = ['staff', $action];
    }

    public function dispatch(Request $request): Response
    {
        foreach ($this->routes as $route => [$audience, $action]) {
            $pattern = '#^' . strtr($route, ['{' => '(?<', '}' => '>[a-z0-9-]+)']) . '$#D';
            if (!preg_match($pattern, "$request->method $request->path", $request->parameters)) {
                continue;
            }
            if ($audience === 'customer') {
                $request->customerId = Auth::customerId($request);
            } elseif ($audience === 'staff' && !Auth::isStaff($request)) {
                throw HttpError::unauthorised();
            }
            $result = $action($request);
            return $result instanceof Response ? $result : Response::json($result);
        }
        throw HttpError::missing('page');
    }
}
