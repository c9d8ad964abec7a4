from unittest.mock import ANY


def test_flask_with_a_factory_and_blueprints(init):
    draft = init("""
        --- .venv/bin/python
        --- config.py
        import os
        class Config:
            SECRET_KEY = os.environ["SECRET_KEY"]
            SQLALCHEMY_DATABASE_URI = os.environ.get("SHOP_DB_URI") or "sqlite:///dev.db"
            STRIPE_SECRET_KEY = os.getenv("PAY_KEY")
            HOOK = os.getenv("STRIPE_ENDPOINT_SECRET")
            PACK = os.getenv("STRIPE_PRICE_CREDITS")
            SHIPPING = int(os.getenv("SHIPPING_PRICE", 300))
        --- migrations/env.py
        from flask import current_app
        --- shop/__init__.py
        from flask import Flask
        from config import Config
        def create_app():
            app = Flask(__name__)
            from shop.pay import bp as pay_bp
            from . import auth
            app.register_blueprint(pay_bp, url_prefix="/billing")
            app.register_blueprint(auth.bp)
            return app
        --- shop/auth.py
        bp = Blueprint("auth", __name__, url_prefix="/auth")
        class Join(FlaskForm): ...
        class JoinForm(FlaskForm):
            email = StringField()
            password = PasswordField()
            submit = SubmitField()
        @bp.route("/register", methods=("GET", "POST"))
        def register():
            form = JoinForm()
        @bp.route("/login", methods=["GET", "POST"])
        def login():
            login_user(check(request.form["email"], request.form.get("password")))
        --- shop/pay/__init__.py
        bp = Blueprint("pay", __name__, url_prefix="/replaced")
        from shop.pay import routes
        --- shop/pay/routes.py
        from shop.pay import bp
        @bp.post("/buy/<int:quantity>")
        def buy(quantity):
            data = request.get_json(silent=True) or {}
            stripe.checkout.Session.create(mode="payment", client_reference_id=data["order_id"])
        @bp.route("/events", methods=["POST"])
        def events():
            stripe.Webhook.construct_event(request.data, "", "")
    """)
    assert draft.app.start == ".venv/bin/python -m flask --app shop:create_app run --port {port} --no-reload"
    assert draft.app.setup.endswith("shop:create_app db upgrade")
    assert draft.env == {
        "SHOP_DB_URI": "{database_url}",
        "SECRET_KEY": ANY,
        "PAY_KEY": "{secret_key}",
        "STRIPE_ENDPOINT_SECRET": "{webhook_secret}",
        "STRIPE_PRICE_CREDITS": "{price.credits}",
    }
    assert draft.hook == "/billing/events"
    form = {"email": "{email}", "password": ANY}
    assert draft.steps == {
        "signup": [{"submit": "/auth/register", "form": form}, {"submit": "/auth/login", "form": form}],
        "login": [{"submit": "/auth/login", "form": form}],
        "buy": [{"post": "/billing/buy/1", "json": {"order_id": "{purchase}"}}],
    }
    assert len(draft.text.splitlines()) <= 36


def test_one_file_flask_that_makes_its_tables_under_the_main_guard(init):
    draft = init("""
        --- server.py
        import os, sqlite3
        app = Flask(__name__)
        DB = os.environ.get("DATABASE", "shop.db")
        SITE = os.environ.get("DOMAIN", "http://localhost:4242")
        def checkout():
            stripe.checkout.Session.create(
                mode="subscription", price="price_1AbCdEfGh123", email=request.form.get("email"))
        app.add_url_rule("/join", "join", checkout, methods=["POST"])
        if __name__ == "__main__":
            init_db()
            app.run(port=4242)
    """)
    assert "import server as m; m.app.app_context().push(); m.init_db()" in draft.app.setup
    assert draft.env == {"DATABASE": "{data_dir}/app.db", "DOMAIN": "{app_url}"}
    assert [(price.id, price.interval) for price in draft.prices.values()] == [("price_1AbCdEfGh123", "month")]
    assert draft.steps == {"subscribe": [{"post": "/join", "form": {"email": "{email}"}}]}
    assert draft.hook is None
    assert "No webhook was found" in draft.said


def test_a_factory_is_called_to_make_the_tables(init):
    draft = init("""
        --- app.py
        db = SQLAlchemy()
        def create_app():
            app = Flask(__name__)
            app.config["SQLALCHEMY_DATABASE_URI"] = os.environ["DATABASE_URL"]
            return app
        if __name__ == "__main__":
            with create_app().app_context():
                db.create_all()
    """)
    assert "m.create_app().app_context().push(); m.db.create_all()" in draft.app.setup


def test_an_added_price_gets_a_name_of_its_own(init):
    draft = init("""
        --- app.py
        app = Flask(__name__)
        @app.post("/subscribe")
        def subscribe():
            stripe.Subscription.create(items=[{"price": os.environ["STRIPE_PRICE2"]}])
        @app.post("/upgrade")
        def upgrade():
            stripe.Subscription.modify(id, items=[{"price": request.json["price_id"]}])
    """)
    assert draft.env["STRIPE_PRICE2"] == "{price.price2}"
    assert draft.steps["change_plan"] == [{"post": "/upgrade", "json": {"price_id": "{price.price3}"}}]


def test_fastapi_with_settings_nested_routers_and_a_service(init):
    draft = init("""
        --- backend/app/core/config.py
        class Settings(BaseSettings):
            model_config = SettingsConfigDict(env_prefix="SHOP_")
            API_V1: str = "/api/v1"
            database_url: str = "postgresql+asyncpg://localhost/dev"
            stripe_api_key: str
            price_yearly: str = Field(alias="YEARLY_PRICE")
        settings = Settings()
        --- backend/app/main.py
        from app.api import api
        from app.core.config import settings
        app = FastAPI()
        app.include_router(api, prefix=f"{settings.API_V1}")
        --- backend/app/api/__init__.py
        from . import billing, users
        api = APIRouter()
        for module in (billing, users):
            api.include_router(module.router, prefix="/x")
        --- backend/app/api/users.py
        router = APIRouter()
        bearer = OAuth2PasswordBearer("token")
        class New(BaseModel):
            email: str
            password: str
            nickname: str | None = None
        @router.post("/signup")
        async def signup(new: New, db: Session = Depends(get_db)): ...
        @router.post("/token")
        async def token(form: Annotated[OAuth2PasswordRequestForm, Depends()]):
            return {"access_token": issue(form)}
        --- backend/app/api/billing.py
        router = APIRouter(prefix="/billing")
        @router.post("/checkout")
        async def checkout(price_id: str, user: CurrentUser):
            return await billing_service.start(price_id)
        @router.delete("")
        async def stop(user: CurrentUser):
            client.v1.subscriptions.cancel(user.subscription)
        @router.post("/hook")
        async def hook(stripe_signature: str = Header()): ...
        --- backend/app/services.py
        class BillingService:
            async def start(self, price):
                return await client.v1.checkout.sessions.create_async({"mode": "subscription"})
    """)
    assert draft.app.start.endswith("-m uvicorn app.main:app --port {port}")
    assert draft.app.database == "postgres"
    assert draft.env == {
        "PYTHONPATH": "backend",
        "SHOP_DATABASE_URL": "postgresql+asyncpg://{database_user}:{database_password}@{database_host}:{database_port}"
        "/{database_name}",
        "SHOP_STRIPE_API_KEY": "{secret_key}",
        "YEARLY_PRICE": "{price.yearly}",
    }
    assert draft.prices["yearly"].interval == "year"
    assert draft.hook == "/api/v1/x/billing/hook"
    headers = {"Authorization": "Bearer {token}"}
    login = {"username": "{email}", "password": ANY}
    assert draft.steps == {
        "signup": [
            {"post": "/api/v1/x/signup", "json": {"email": "{email}", "password": ANY}},
            {"post": "/api/v1/x/token", "form": login, "save": {"token": "access_token"}},
        ],
        "login": [{"post": "/api/v1/x/token", "form": login, "save": {"token": "access_token"}}],
        "subscribe": [{"post": "/api/v1/x/billing/checkout?price_id={price.yearly}", "headers": headers}],
        "cancel": [{"delete": "/api/v1/x/billing", "headers": headers}],
    }


DJANGO = """
    --- manage.py
    --- site_/urls.py
    from shop import api
    router = DefaultRouter()
    router.register("orders", api.Orders)
    urlpatterns = [path("admin/", admin.site.urls), path("api/", include(router.urls))]
    urlpatterns += [path("shop/", include([path("v2/", include(("shop.urls", "shop")))]))]
    --- shop/urls.py
    from . import views
    from .views import Hook
    urlpatterns = [
        re_path(r"^stripe/$", csrf_exempt(Hook.as_view()), name="hook"),
        path("signup/", views.SignUp.as_view()),
        path("buy/<int:pk>/", views.buy),
    ]
    --- shop/api.py
    class Orders(ViewSet):
        @action(detail=False, methods=["post"], url_path="give-back")
        def give_back(self, request):
            return Response(stripe.Refund.create(payment_intent=find(request.data["reference"])))
    --- shop/views.py
    class SignUp(CreateView):
        form_class = UserCreationForm
    class Hook(View):
        def post(self, request):
            request.META["HTTP_STRIPE_SIGNATURE"]
    @csrf_exempt
    @require_POST
    def buy(request, pk):
        body = json.loads(request.body.decode("utf-8"))
        stripe.PaymentIntent.create(amount=body.get("amount"))
    --- site_/settings.py
    ROOT_URLCONF = "site_.urls"
    MIDDLEWARE = ["django.middleware.csrf.CsrfViewMiddleware"]
    STRIPE_WH_SECRET = config("STRIPE_WH_SECRET", default="")
"""


def test_django_with_includes_class_views_and_a_viewset(init):
    draft = init(DJANGO + '    DATABASES = {"default": env.db(default="sqlite:///db.sqlite3")}')
    assert draft.app.setup.endswith("manage.py migrate --run-syncdb")
    assert draft.env == {"DATABASE_URL": "{database_url}", "STRIPE_WH_SECRET": "{webhook_secret}"}
    assert draft.hook == "/shop/v2/stripe/"
    form = {"username": "{user}", "password1": ANY, "password2": ANY}
    assert draft.steps == {
        "signup": [{"submit": "/shop/v2/signup/", "form": form}],
        "buy": [{"post": "/shop/v2/buy/1/", "json": {"amount": 1000}}],
        "refund": [{"post": "/api/orders/give-back/", "json": {"reference": "{purchase}"}}],
    }


def test_a_fixed_database_is_migrated_and_must_be_named(init):
    draft = init(DJANGO + '    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db"}}')
    assert "migrate" in draft.app.setup and draft.app.database is None
    assert "# The app uses SQLite, at a fixed path" in draft.text


def test_a_serializer_that_calls_stripe_is_followed(init):
    draft = init("""
        --- manage.py
        --- settings.py
        ROOT_URLCONF = "urls"
        --- urls.py
        class OrderSerializer(Serializer):
            quantity = IntegerField()
            def create(self, data):
                stripe.checkout.Session.create(mode="payment")
        class Order(CreateAPIView):
            serializer_class = OrderSerializer
        urlpatterns = [path("order/", Order.as_view())]
    """)
    assert draft.steps == {"buy": [{"post": "/order/", "json": {"quantity": 1}}]}
    assert "migrate" in draft.app.setup


def test_fields_are_found_in_a_controller(init):
    draft = init("""
        --- app.py
        app = Flask(__name__)
        @app.post("/pay")
        def pay():
            return payments.start()
        --- payments.py
        def start():
            stripe.PaymentIntent.create(payment_method=request.json["payment_method"], confirm=True)
    """)
    assert draft.steps == {"buy": [{"post": "/pay", "json": {"payment_method": "{payment_method}"}}]}
