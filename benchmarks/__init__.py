"""Speed and accuracy beside the alternatives, measured side by side. See docs/benchmarks.md."""
