from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from predictor.actions import accounts

from .base import Call


class TokenSerializer(serializers.Serializer):
    user = serializers.UUIDField(source="user.pk")
    username = serializers.CharField(source="user.username")
    administrator = serializers.BooleanField(source="user.is_administrator")
    expires_at = serializers.DateTimeField(source="expiry")


class Token(Call):
    @extend_schema("get_token", responses=TokenSerializer)
    def get(self, request: Request) -> Response:
        """Whose this token is, and when it ends."""
        return Response(TokenSerializer(request.auth).data)

    @extend_schema("revoke_token", responses={204: None})
    def delete(self, request: Request) -> Response:
        """Revoke this token."""
        accounts.revoke_tokens(user=self.by, starting=getattr(request.auth, "token_key"), by=self.by)  # noqa: B009
        return Response(status=204)
