# The course's settings; docs/reference.md, in optgrade's own repository, lists every key.
# This file holds the secret seed: keep it, and solutions/, away from students.
format: 1

term: 2027-spring
start: 2027-01-11  # `optgrade new-term` moves every due date along with this one
seed: example-seed-draw-your-own  # hidden instances are drawn from it; `optgrade new-term` replaces it
timezone: UTC  # of the due dates, and of LMS times that name no zone

late:
  grace_minutes: 15
  percent_per_day: 10  # of the mark earned, for each day begun
  max_percent: 50

limits:
  cpu_seconds: 5  # for one exercise's public checks, and again for its hidden ones
  memory_mb: 384  # on top of Python and its libraries
  file_mb: 64
  archive_mb: 128
  archive_files: 2000
  archive_depth: 3

assignments:
  descent:
    title: Gradient descent, Newton's method and momentum
    due: 2027-02-05 23:59
    exercises:
      grad: {points: 10, forbid: [J, numerical_grad, scipy]}
      hessian: {points: 10, forbid: [J, grad, numerical_grad, scipy]}
      numerical_grad: {points: 10, forbid: [scipy]}
      armijo: {points: 15, forbid: [scipy.optimize]}
      gradient_descent: {points: 15, builds_on: [armijo], forbid: [scipy.optimize]}
      newton_step: {points: 5}
      newton: {points: 5, builds_on: [newton_step], forbid: [scipy.optimize]}
      momentum: {points: 15, forbid: [scipy.optimize]}
      damped_newton: {points: 15, builds_on: [armijo, newton_step], forbid: [scipy.optimize]}

  duality:
    title: Duality and enclosing balls
    due: 2027-02-26 23:59
    data: [houses.csv]
    requirements: [clarabel, highspy, osqp, scs]  # CVXPY's solvers, so that students get the same versions
    exercises:
      project: {points: 15}
      project_dual: {points: 20, forbid: [project]}
      enclosing_ball: {points: 20}
      soft_ball: {points: 25, builds_on: [enclosing_ball]}
      robust_ball: {points: 20, builds_on: [enclosing_ball, soft_ball]}

  training:
    title: "Training on data: mini-batches, SGD and Adam"
    due: 2027-03-19 23:59
    data: [pumps.csv]
    exercises:
      loss_and_grad: {points: 20, forbid: [loops, scipy]}
      batches: {points: 15}
      sgd: {points: 15, builds_on: [batches]}
      best_rate: {points: 8}
      Adam: {points: 22}
      learning_curves:
        points: 6
        manual: true
        rubric:  # for `optgrade serve`; with only minus points, an answer starts from full marks
          The scale is not logarithmic: -2
          It shows the loss, and not its height above the lowest: -2
          An axis or a curve has no label: -1
          A run is missing: -1
      explanation:
        points: 8
        manual: true
        rubric:
          Badly scaled features make SGD crawl: 2
          Adam scales each weight's step by its own gradient: 2
          With a fixed rate, the batches' noise sets a floor: 2
          A decaying rate or larger batches would help: 2
      why_first_order: {points: 6}
