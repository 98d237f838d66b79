subdir('simd')

# Training is compiled twice; base/real.h says how.
training_sources = files(
  'simd/dispatch.c',
  'linalg/products.c',
  'optim/adam.c', 'optim/lbfgs.c', 'optim/penalty.c', 'optim/sgd.c', 'optim/solvers.c',
  'engine/bends.c', 'engine/blocked.c',
  'engine/feed.c', 'engine/gradient.c', 'engine/loss.c', 'engine/network.c',
  'engine/pass.c', 'engine/slices.c', 'engine/stepper.c',
)
single_sources = training_sources + files('engine/single.c')

library_sources = training_sources + files(
  'base/crew.c', 'base/error.c', 'base/job.c', 'base/json.c', 'base/matrix.c', 'base/meter.c',
  'base/pool.c', 'base/processes.c', 'base/random.c', 'base/text.c',
  'linalg/blas.c', 'linalg/lapack.c', 'linalg/least_squares.c', 'linalg/reduction.c',
  'linalg/runtime.c', 'linalg/salvage.c', 'linalg/shortest.c', 'linalg/triangle.c',
  'optim/gauss_newton.c', 'optim/lm.c',
  'engine/residuals.c', 'engine/samples.c', 'engine/slope_loss.c',
  'model/basis.c', 'model/bends.c',
  'model/coefficients.c', 'model/columns.c', 'model/committee.c', 'model/core.c',
  'model/doubt.c', 'model/errors.c', 'model/interval.c', 'model/kernel_family.c',
  'model/linear_family.c', 'model/model.c', 'model/network_family.c', 'model/predict.c',
  'model/report.c', 'model/scaling.c', 'model/score.c',
  'model/class_errors.c', 'model/classes.c',
  'options/options.c',
  'train/linear_descent.c', 'train/strata.c',
  'train/agreement.c', 'train/blend.c', 'train/calibrate.c', 'train/components.c',
  'train/conditions.c', 'train/copies.c', 'train/derivatives.c', 'train/driver.c', 'train/fit.c',
  'train/focus.c', 'train/kernel.c', 'train/knots.c',
  'train/lessons.c', 'train/likelihood.c', 'train/linear.c',
  'train/member.c', 'train/misfit.c', 'train/named.c', 'train/neighbours.c', 'train/points.c',
  'train/process.c', 'train/recipe.c', 'train/resume.c', 'train/scale.c',
  'train/split.c', 'train/start.c',
  'train/swaps.c', 'train/tuning.c', 'train/wild.c',
  'choose/automatic.c', 'choose/baseline.c', 'choose/bent.c',
  'choose/bound.c', 'choose/candidates.c',
  'choose/choice.c', 'choose/even.c', 'choose/finalists.c', 'choose/folds.c', 'choose/guard.c',
  'choose/look.c', 'choose/method.c', 'choose/probes.c', 'choose/race.c', 'choose/refit.c',
  'choose/rival.c', 'choose/smallest.c', 'choose/spread.c', 'choose/student.c', 'choose/targets.c',
  'choose/trials.c',
  'study/cross_validation.c', 'study/curve.c', 'study/diagnosis.c', 'study/polyline.c',
  'io/decode.c', 'io/encode.c',
  'api/checks.c', 'api/context.c', 'api/fit.c', 'api/inspect.c', 'api/predict.c', 'api/replace.c',
  'api/save.c', 'api/study.c',
)
