"""The secret with which a caller checks its webhooks."""

from fastapi import APIRouter, Request, Response
from pydantic import Field

from nstar.api.callers import Caller, as_json
from nstar.api.problems import documented
from nstar.errors import ConflictError
from nstar.keys import webhook_secret_of
from nstar.schemas.base import Reply

router = APIRouter(prefix="/v1", tags=["Jobs"])


class WebhookSecret(Reply):
    secret: str = Field(description="For a Standard Webhooks library. It changes with the key.")


@router.get("/webhook-secret", response_model=WebhookSecret, responses=documented(409))
async def webhook_secret(caller: Caller, request: Request) -> Response:
    """The secret that signs the webhooks of this API key's jobs."""
    key, shared = request.scope["key"], caller.service.settings.webhook_secret
    if shared is None:
        raise ConflictError("This service sends no webhooks: NSTAR_WEBHOOK_SECRET is not set.")
    if key is None:
        raise ConflictError("Without API keys, webhooks are signed with NSTAR_WEBHOOK_SECRET.")
    secret = webhook_secret_of(key, shared.get_secret_value())
    return as_json(WebhookSecret(secret=secret), headers={"Cache-Control": "no-store"})
