// What the page offers to someone with no data at hand. The costs are made up.

export const EXAMPLES = {
  digits: {
    job: {
      dataset: { builtin: "digits" },
      label: "class",
      learners: [{ name: "fast_forest" }, { name: "c45" }, { name: "naive_bayes" }],
    },
    costs: { per_example: 0.5, per_error: 2, score_set_size: 250_000 },
  },
  points: {
    text: "n\terror\n50\t29.1%\n100\t22.4%\n200\t17.8%\n400\t13.9%\n800\t11.5%\n1600\t9.4%\n",
    costs: { per_example: 0.5, per_error: 2, score_set_size: 100_000 },
  },
};
