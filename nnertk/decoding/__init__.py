"""The decision rule: which spans become mentions, and with what score."""
