  samples:
    title: Describing a sample
    due: 2027-03-12 23:59
    exercises:
      mean: {points: 4}
      variance: {points: 6, builds_on: [mean]}
