"""XML, and markup that is nearly XML."""
