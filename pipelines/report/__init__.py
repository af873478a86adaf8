"""The comparison report, the ablation report and game analyses, rendered as HTML and Markdown."""
