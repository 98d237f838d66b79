! Gives a model that was exported to Fortran as "m" the entries that exported.c calls.
subroutine one_row(x, y, jacobian) bind(c, name='m_predict')
  use, intrinsic :: iso_c_binding
  use m_mod
  real(c_double), intent(in) :: x(m_inputs)
  real(c_double), intent(out) :: y(m_outputs)
  real(c_double), intent(out), optional :: jacobian(m_outputs, m_inputs)
  call m_predict(x, y, jacobian)
end subroutine

subroutine many_rows(rows, x, y, jacobian) bind(c, name='m_predict_rows')
  use, intrinsic :: iso_c_binding
  use m_mod
  integer(c_size_t), value :: rows
  real(c_double), intent(in) :: x(m_inputs, rows)
  real(c_double), intent(out) :: y(m_outputs, rows)
  real(c_double), intent(out), optional :: jacobian(m_outputs, m_inputs, rows)
  call m_predict_rows(int(rows), x, y, jacobian)
end subroutine
