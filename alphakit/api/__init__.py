"""The implementation of the names that `import alphakit` exports. docs/api.md is their manual."""
