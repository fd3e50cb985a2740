"""A module for each question, which plans its trials and words its verdict."""
