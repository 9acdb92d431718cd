"""From a user's file to rows that a solver can take: reading, splitting and preparing."""
