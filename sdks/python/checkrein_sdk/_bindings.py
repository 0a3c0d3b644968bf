"""The real host, through the modules that componentize-py generates while it builds."""

from collections.abc import Callable
from datetime import timedelta
from enum import Enum

from componentize_py_types import Err
from wit_world.imports import catalog, context, effects, event, http, llm, state, types

from ._host import Headers, Host, Reply
from .context import EPOCH
from .http import HttpError
from .llm import LlmError
from .money import Account, Since, TeamSince, Usage, Usd
from .state import Scope

_ACCOUNTS: dict[Account, types.Account] = {
    Account.SESSION: types.Account_Session(),
    Account.SUBTREE: types.Account_Subtree(),
    Account.ATTACHED: types.Account_Attached(),
    Account.TREE: types.Account_Tree(),
}


def _milliseconds(account: Since) -> int:
    return (account.moment - EPOCH) // timedelta(milliseconds=1)


def _account(account: Account | Since) -> types.Account:
    if isinstance(account, Since):
        return types.Account_UserSince(_milliseconds(account))
    return _ACCOUNTS[account]


class _Store:
    def get(self, scope: Enum, key: str) -> bytes | None:
        if scope is Scope.TEAM:
            return state.team_get(key)
        return state.get(state.Scope[scope.name], key)

    def set(self, scope: Enum, key: str, value: bytes) -> None:
        if scope is Scope.TEAM:
            state.team_set(key, value)
        else:
            state.set(state.Scope[scope.name], key, value)

    def delete(self, scope: Enum, key: str) -> None:
        if scope is Scope.TEAM:
            state.team_set(key, None)
        else:
            state.delete(state.Scope[scope.name], key)


class _Accounts:
    def spent(self, account: Account | Since) -> Usage:
        if isinstance(account, TeamSince):
            usage = context.team_spent(_milliseconds(account))
        else:
            usage = context.spent(_account(account))
        return Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            cost=Usd(nanos=usage.cost),
            unpriced_tokens=usage.unpriced_tokens,
        )

    def cap(self, account: Account | Since, nanos: int, otherwise: str | None) -> None:
        if isinstance(account, TeamSince):
            effects.cap_team_spend(_milliseconds(account), nanos, otherwise)
        else:
            effects.cap_spend(_account(account), nanos, otherwise)


def _reply(request: Callable[[], http.Response]) -> Reply:
    try:
        response = request()
    except Err as error:
        raise HttpError(error.value) from None
    return response.status, response.headers, response.body


class _Outside:
    def complete(self, system: str, user: str, schema: str | None) -> str:
        try:
            return llm.complete(system, user, schema)
        except Err as error:
            raise LlmError(error.value) from None

    def send(self, method: str, url: str, headers: Headers, body: str) -> Reply:
        return _reply(lambda: http.send(method, url, headers, body))

    def has_endpoint(self, name: str) -> bool:
        return http.has_endpoint(name)

    def post(self, endpoint: str, path: str, body: str, timeout_ms: int) -> Reply:
        return _reply(lambda: http.post(endpoint, path, body, timeout_ms))


HOST = Host(
    event=event,
    context=context,
    catalog=catalog,
    store=_Store(),
    effects=effects,
    accounts=_Accounts(),
    outside=_Outside(),
)
