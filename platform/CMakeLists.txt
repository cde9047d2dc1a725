# Components are added as they come.
