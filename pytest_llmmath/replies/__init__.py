"""What a reply holds apart from its answer: reasoning, JSON fields and signs of a fault."""
