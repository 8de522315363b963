"""Everything that reaches a model.

One call passes through these modules, in this order:

- `gateway` looks for the reply in the `store`, and otherwise queues the request.
- `dispatch` sends it once the `budget` and the `limits` allow, and retries it by its `faults`.
- `client` words it as the server wants it, and times and prices the attempt.
- One of the `backends` makes the call, in one of the `protocols`, to the place that `routes` found.
- `gateway` stores the reply, and only then does the asker get it.
"""
