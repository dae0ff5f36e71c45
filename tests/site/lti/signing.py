"""Signs as a platform does, and reads what the site has signed."""

from functools import cache

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa


@cache
def private_key(name="first"):
    """Return the platform's key of that name, which is also its `kid`."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def key_set(*names):
    """Return what a platform with those keys serves at its `jwks_url`."""
    public = {name: private_key(name).public_key() for name in names or ["first"]}
    as_jwk = jwt.algorithms.RSAAlgorithm.to_jwk
    return {"keys": [as_jwk(key, as_dict=True) | {"kid": name} for name, key in public.items()]}


def signed(claims, key="first", kid=None, algorithm="RS256"):
    return jwt.encode(claims, private_key(key), algorithm, headers={"kid": kid or key})


def verified(token, keys, audience):
    """Return the claims of a token that was signed with one of the key set `keys`, or raise."""
    key = jwt.PyJWKSet.from_dict(keys)[jwt.get_unverified_header(token)["kid"]]
    return jwt.decode(token, key, ["RS256"], audience=audience)
