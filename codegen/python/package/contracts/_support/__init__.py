"""What the contracts' modules share. Import from the package above, which has the public names."""
