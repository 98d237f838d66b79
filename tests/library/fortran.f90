! Every procedure of the Fortran module, on y = (a^2 + 3 b, a b), which poly:2 fits exactly.
program fortran
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use bendfit
  implicit none
  integer, parameter :: n = 50
  type(bendfit_context) :: context
  type(bendfit_model) :: model, loaded
  real(dp) :: x(n, 2), y(n, 2), fitted(n, 2), lower(n, 2), upper(n, 2), slopes(n, 2, 2)
  real(dp) :: row(2), row_slopes(2, 2), hessian(2, 2, 2), weights(n)
  logical :: outside
  integer :: i

  x(:, 1) = [(sin(1.0_dp * i), i=1, n)]
  x(:, 2) = [(cos(2.5_dp * i), i=1, n)]
  y(:, 1) = x(:, 1)**2 + 3 * x(:, 2)
  y(:, 2) = x(:, 1) * x(:, 2)
  weights = 2
  context = bendfit_context_new()
  call expect(bendfit_set(context, 'hiden', 3) /= 0, 'a misspelt option')
  call expect(index(bendfit_error(context), '"hidden"') > 0, 'its message')
  call expect(bendfit_set(context, 'model', 'linear') == 0, 'a text option')
  call expect(bendfit_set(context, 'basis', 'poly:2   ') == 0, 'a padded text')
  call expect(bendfit_set(context, 'l2', 0.0_dp) == 0, 'a real option')
  call expect(bendfit_fit(context, x, y, model, weights) == 0, 'fit')
  call expect(nint(bendfit_report_number(model, 'rank')) == 6, 'the report')
  call expect(bendfit_save(context, model, 'fortran.json') == 0, 'save')
  call expect(bendfit_load(context, 'fortran.json', loaded) == 0, 'load')

  call expect(bendfit_predict(context, loaded, x(1:n:2, :), fitted(1:n:2, :)) == 0, 'sections')
  call expect(all(abs(fitted(1:n:2, :) - y(1:n:2, :)) < 1e-12_dp), 'their predictions')
  call expect(bendfit_jacobian(context, model, x, fitted, slopes) == 0, 'jacobian')
  call expect(all(abs(slopes(:, 2, 1) - 3) + abs(slopes(:, 1, 2) - x(:, 2)) < 1e-12_dp), 'its order')
  call expect(bendfit_interval(context, model, x, 0.9_dp, fitted, lower, upper) == 0, 'interval')
  call expect(all(lower <= fitted .and. fitted <= upper), 'its bounds')
  call expect(bendfit_predict_row(context, model, [2.0_dp, 0.5_dp], row, row_slopes, outside) == 0, 'row')
  call expect(outside .and. abs(row(1) - 5.5_dp) + abs(row_slopes(2, 1) - 3) < 1e-12_dp, 'its results')
  call expect(bendfit_hessian(context, model, x(1, :), hessian) == 0, 'hessian')
  call expect(abs(hessian(1, 1, 1) - 2) + abs(hessian(1, 2, 2) - 1) < 1e-12_dp, 'its order')
  call expect(bendfit_importance(context, model, x, row, weights) == 0, 'importance')
  call expect(abs(sum(row) - 1) < 1e-12_dp .and. row(2) > row(1) .and. row(1) > 0, 'its shares')
  call expect(bendfit_predict_row(context, model, [1.0_dp], row) /= 0, 'a short row')
  call expect(bendfit_predict(context, model, x, weights) /= 0, 'too few outputs')
  call bendfit_free(model)
  call bendfit_free(loaded)
  call bendfit_free(context)

  context = bendfit_context_new()
  call expect(bendfit_fit(context, x, y, model, derivatives=slopes) == 0, 'a fit to derivatives')
  call expect(nint(bendfit_report_number(model, 'derivatives')) == size(slopes), 'their number')
  call bendfit_free(model)
  call expect(bendfit_fit(context, x, y, model, derivatives=-slopes) /= 0, 'wrong derivatives')
  call bendfit_free(context)

  context = bendfit_context_new()
  weights = merge(2, 1, x(:, 1) > 0)
  call expect(bendfit_set(context, 'loss', 'cross-entropy') == 0, 'the loss')
  call expect(bendfit_set(context, 'model', 'linear') == 0, 'a logistic model')
  call expect(bendfit_fit(context, x, weights, model, class_names=['left ', 'right']) == 0, &
              'classes')
  call expect(bendfit_class_count(model) == 2, 'their number')
  call expect(bendfit_class_name(model, 2) == 'right', 'their names')
  call expect(bendfit_predict(context, model, x, fitted) == 0, 'probabilities')
  call expect(all(maxloc(fitted, 2) == nint(weights) .or. abs(x(:, 1)) < 0.2_dp), 'their order')
  call bendfit_free(model)
  call bendfit_free(context)

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (.not. condition) error stop what//': '//bendfit_error(context)
  end subroutine

end program
