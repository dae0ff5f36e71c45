"""What the site asks a platform to let it do."""

_GRADEBOOK = "https://purl.imsglobal.org/spec/lti-ags/scope"
SEND_SCORES = f"{_GRADEBOOK}/score"
LIST_COLUMNS = f"{_GRADEBOOK}/lineitem.readonly"
MANAGE_COLUMNS = f"{_GRADEBOOK}/lineitem"
"""The site does not ask for this one, but lists columns with it where a platform gives no other."""
LIST_MEMBERS = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
