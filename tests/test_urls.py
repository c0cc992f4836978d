import pytest

from nstar.urls import without_secrets


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://a.example/b/c.csv?X-Amz-Signature=SECRET", "https://a.example/b/c.csv"),
        ("https://a.example/c.csv#SECRET", "https://a.example/c.csv"),
        ("https://a.example/c.csv;jsessionid=SECRET", "https://a.example/c.csv"),
        ("https://a.example?to=https://b.example/SECRET", "https://a.example"),
        ("redis://me:SE@CRET@[::1]:6379/0", "redis://[::1]:6379/0"),
        ("s3://bucket/me@2x.csv", "s3://bucket/me@2x.csv"),
    ],
)
def test_only_the_place_is_shown(url, shown):
    assert without_secrets(url) == shown


def test_a_path_may_be_the_secret():
    url = "https://hooks.example:8443/services/SECRET"
    assert without_secrets(url, keep_path=False) == "https://hooks.example:8443"
