  kinds:
    exercises:
      Counter: {points: 2, public_percent: 50}
      scaler: 1
      draws: 1
      totals: 1
      halve: {points: 1, in_place: true}
      dot: {points: 1, forbid: [loops, numpy.dot]}
      middle: 1
      steadier: 1
      why: {points: 2, manual: true}
      picture: {points: 1, manual: true}
