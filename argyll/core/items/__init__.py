"""What all Work Items have in common, whatever their type of Step."""
