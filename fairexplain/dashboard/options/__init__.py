"""The pages about one person: Options and Model panel."""
