"""Asks iam-simulate, an outside model of IAM, what a policy allows."""

import json
import subprocess
from pathlib import Path

from tests.support.apps import ACCOUNT

# What a new key has: it leaves the decision to the account's IAM policies.
_DEFAULT_KEY_POLICY = {
    "Version": "2012-10-17",
    "Statement": [
        {
            "Effect": "Allow",
            "Principal": {"AWS": f"arn:aws:iam::{ACCOUNT}:root"},
            "Action": "kms:*",
            "Resource": "*",
        }
    ],
}


class Simulator:
    def __enter__(self):
        script = Path(__file__).with_name("simulate.mjs")
        pipe = subprocess.PIPE
        self._node = subprocess.Popen(["node", script], stdin=pipe, stdout=pipe, text=True)
        return self

    def __exit__(self, *_):
        self._node.communicate()

    def role_may(self, policies, action, resource, **context):
        named = [{"name": f"policy{n}", "policy": policy} for n, policy in enumerate(policies)]
        principal = f"arn:aws:iam::{ACCOUNT}:role/evaluation"
        given = {"identityPolicies": named}
        if action.startswith("kms:"):
            given["resourcePolicy"] = _DEFAULT_KEY_POLICY
        return self._allows(principal, action, resource, context, **given)

    def service_may(self, service, resource_policy, action, resource, **context):
        policies = {"identityPolicies": [], "resourcePolicy": resource_policy}
        return self._allows(service, action, resource, context, **policies)

    def _allows(self, principal, action, resource, context, **policies):
        request = {
            "principal": principal,
            "action": action,
            "resource": {"resource": resource, "accountId": ACCOUNT},
            "contextVariables": context,
        }
        print(json.dumps({"request": request, **policies}), file=self._node.stdin, flush=True)
        answer = json.loads(self._node.stdout.readline())
        # A malformed question must not pass for a denial.
        assert not answer.get("errors") and not answer.get("ignored"), answer
        return answer["overallResult"] == "Allowed"
