"""The ablation report, which tests each claim against the results of a study."""
