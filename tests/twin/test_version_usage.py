from faultlab.twin.versions.usage import VersionUsage


def test_an_app_is_taken_to_use_the_version_of_most_of_its_routes():
    usage = VersionUsage()
    assert usage.usual is None
    usage.note("2020-08-27", "POST /v1/products", serving=False)
    assert usage.usual == "2020-08-27"
    usage.note("2023-10-16", "POST /v1/checkout/sessions", serving=True)
    for _ in range(5):
        usage.note("2024-06-20", "POST /v1/ephemeral_keys", serving=True)
    assert usage.usual == "2023-10-16"
    usage.note("2024-06-20", "GET /v1/refunds", serving=True)
    assert usage.usual == "2024-06-20"
