"""The pages that start a study, show its front and manage it."""
