"""Written grammars that ship with synmt."""
