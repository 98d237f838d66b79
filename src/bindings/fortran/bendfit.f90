! bendfit for Fortran. Compile this file with your program, and link libbendfit.
!
! Arrays have one row for each case: x(rows, inputs), and y(rows) or y(rows, outputs). Every
! function returns 0, or a status whose text is bendfit_error(context).
module bendfit
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: bendfit_context, bendfit_model, bendfit_context_new, bendfit_free, bendfit_error
  public :: bendfit_set, bendfit_fit, bendfit_predict, bendfit_predict_row, bendfit_jacobian
  public :: bendfit_hessian, bendfit_interval, bendfit_save, bendfit_load, bendfit_report_number
  public :: bendfit_class_count, bendfit_class_name, bendfit_importance

  integer, parameter :: dp = c_double

  type :: bendfit_context
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: bendfit_model
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: matrix
    type(c_ptr) :: data
    integer(c_int64_t) :: rows, columns, row_stride, column_stride
  end type

  type, bind(c) :: dataset
    type(matrix) :: x, y
    type(c_ptr) :: weights = c_null_ptr, groups = c_null_ptr
    type(c_ptr) :: input_names = c_null_ptr, output_names = c_null_ptr
    type(c_ptr) :: class_names = c_null_ptr
  end type

  type, bind(c) :: known_derivatives
    type(matrix) :: values
    type(c_ptr) :: names = c_null_ptr
  end type

  type, bind(c) :: effect
    type(c_ptr) :: name
    integer(c_int64_t) :: input
    type(c_ptr) :: category
    real(dp) :: importance, together
    integer(c_int64_t) :: points
    type(c_ptr) :: values, shares, predictions
  end type

  type, bind(c) :: explanation
    integer(c_int64_t) :: rows, count
    type(c_ptr) :: effects, mean
  end type

  interface bendfit_free
    module procedure free_context, free_model
  end interface

  interface bendfit_set
    module procedure set_text, set_real, set_integer
  end interface

  interface
    type(c_ptr) function c_context_new() bind(c, name='bendfit_context_new')
      import
    end function
    subroutine c_context_free(context) bind(c, name='bendfit_context_free')
      import
      type(c_ptr), value :: context
    end subroutine
    subroutine c_model_free(model) bind(c, name='bendfit_model_free')
      import
      type(c_ptr), value :: model
    end subroutine
    type(c_ptr) function c_error(context) bind(c, name='bendfit_error')
      import
      type(c_ptr), value :: context
    end function
    integer(c_size_t) function c_length(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    integer(c_int) function c_set(context, name, text) bind(c, name='bendfit_set')
      import
      type(c_ptr), value :: context
      character(kind=c_char), intent(in) :: name(*), text(*)
    end function
    integer(c_int) function c_set_number(context, name, number) bind(c, name='bendfit_set_number')
      import
      type(c_ptr), value :: context
      character(kind=c_char), intent(in) :: name(*)
      real(dp), value :: number
    end function
    integer(c_int) function c_fit(context, data, derivatives, start, model) &
        bind(c, name='bendfit_fit_with_derivatives')
      import
      type(c_ptr), value :: context, derivatives, start
      type(dataset), intent(in) :: data
      type(c_ptr), intent(out) :: model
    end function
    integer(c_int) function c_predict(context, model, x, y) bind(c, name='bendfit_predict')
      import
      type(c_ptr), value :: context, model
      type(matrix), value :: x, y
    end function
    integer(c_int) function c_jacobian(context, model, x, y, slopes) bind(c, name='bendfit_jacobian')
      import
      type(c_ptr), value :: context, model
      type(matrix), value :: x, y, slopes
    end function
    integer(c_int) function c_interval(context, model, x, level, y, lower, upper) &
        bind(c, name='bendfit_interval')
      import
      type(c_ptr), value :: context, model
      type(matrix), value :: x, y, lower, upper
      real(dp), value :: level
    end function
    integer(c_int) function c_predict_row(context, model, x, y, slopes, outside) &
        bind(c, name='bendfit_predict_row')
      import
      type(c_ptr), value :: context, model
      real(dp) :: x(*), y(*)
      real(dp), optional :: slopes(*)
      integer(c_int), optional :: outside
    end function
    integer(c_int) function c_hessian(context, model, x, hessian) bind(c, name='bendfit_hessian')
      import
      type(c_ptr), value :: context, model
      real(dp) :: x(*), hessian(*)
    end function
    integer(c_int) function c_check_sizes(context, model, inputs, outputs) &
        bind(c, name='bendfit_check_sizes')
      import
      type(c_ptr), value :: context, model
      integer(c_int64_t), value :: inputs, outputs
    end function
    integer(c_int) function c_explain(context, model, data, found) bind(c, name='bendfit_explain')
      import
      type(c_ptr), value :: context, model
      type(dataset), intent(in) :: data
      type(explanation), intent(out) :: found
    end function
    integer(c_int) function c_save(context, model, path) bind(c, name='bendfit_save')
      import
      type(c_ptr), value :: context, model
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function c_load(context, path, model) bind(c, name='bendfit_load')
      import
      type(c_ptr), value :: context
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out) :: model
    end function
    type(c_ptr) function c_class_name(model, place) bind(c, name='bendfit_model_class')
      import
      type(c_ptr), value :: model
      integer(c_int64_t), value :: place
    end function
    real(dp) function c_report_number(model, name) bind(c, name='bendfit_report_number')
      import
      type(c_ptr), value :: model
      character(kind=c_char), intent(in) :: name(*)
    end function
  end interface

contains

  ! All dimensions after the first count as columns.
  type(matrix) function view(array)
    real(dp), intent(in), contiguous, target :: array(..)
    integer(c_int64_t) :: sizes(rank(array) + 1)
    sizes = [shape(array, c_int64_t), 1_c_int64_t]
    view = matrix(c_null_ptr, sizes(1), product(sizes(2:)), 1, sizes(1))
    if (size(array) > 0) view%data = c_loc(array)
  end function

  type(bendfit_context) function bendfit_context_new() result(context)
    context%handle = c_context_new()
  end function

  subroutine free_context(context)
    type(bendfit_context), intent(inout) :: context
    call c_context_free(context%handle)
    context%handle = c_null_ptr
  end subroutine

  subroutine free_model(model)
    type(bendfit_model), intent(inout) :: model
    call c_model_free(model%handle)
    model%handle = c_null_ptr
  end subroutine

  ! Empty for a null pointer.
  function text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    text = ''
    if (.not. c_associated(address)) return
    call c_f_pointer(address, letters, [c_length(address)])
    text = repeat(' ', size(letters))
    if (size(letters) > 0) text = transfer(letters, text)
  end function

  function bendfit_error(context) result(text)
    type(bendfit_context), intent(in) :: context
    character(:), allocatable :: text
    text = text_at(c_error(context%handle))
  end function

  ! 0 for a model of numbers. Predictions have a column of probabilities for each class.
  integer function bendfit_class_count(model) result(classes)
    type(bendfit_model), intent(in) :: model
    classes = 0
    do while (c_associated(c_class_name(model%handle, int(classes, c_int64_t))))
      classes = classes + 1
    end do
  end function

  ! That of column k of the predictions; empty if there is no such class.
  function bendfit_class_name(model, k) result(name)
    type(bendfit_model), intent(in) :: model
    integer, intent(in) :: k
    character(:), allocatable :: name
    name = text_at(c_class_name(model%handle, int(k - 1, c_int64_t)))
  end function

  integer function set_text(context, name, text)
    type(bendfit_context), intent(in) :: context
    character(*), intent(in) :: name, text
    set_text = c_set(context%handle, trim(name)//c_null_char, trim(text)//c_null_char)
  end function

  integer function set_real(context, name, number)
    type(bendfit_context), intent(in) :: context
    character(*), intent(in) :: name
    real(dp), intent(in) :: number
    set_real = c_set_number(context%handle, trim(name)//c_null_char, number)
  end function

  integer function set_integer(context, name, number)
    type(bendfit_context), intent(in) :: context
    character(*), intent(in) :: name
    integer, intent(in) :: number
    set_integer = set_real(context, name, real(number, dp))
  end function

  ! The derivatives are laid out as bendfit_jacobian writes them; a NaN is one that is not known.
  ! Under the loss cross-entropy, y holds whole numbers: labels, or places in class_names from 1.
  integer function bendfit_fit(context, x, y, model, weights, groups, derivatives, class_names)
    type(bendfit_context), intent(in) :: context
    real(dp), intent(in), contiguous, target :: x(:, :), y(..)
    type(bendfit_model), intent(out) :: model
    real(dp), intent(in), optional, target :: weights(size(x, 1))
    integer(c_int64_t), intent(in), optional, target :: groups(size(x, 1))
    real(dp), intent(in), optional, contiguous, target :: derivatives(..)
    character(*), intent(in), optional :: class_names(:)
    character(kind=c_char, len=:), allocatable, target :: letters
    type(c_ptr), allocatable, target :: names(:)
    real(dp), allocatable, target :: places(:)
    real(dp), pointer :: labels(:)
    integer :: k, at
    type(dataset) :: data
    type(known_derivatives), target :: known
    type(c_ptr) :: given
    data = dataset(view(x), view(y))
    given = c_null_ptr
    if (present(derivatives)) then
      known = known_derivatives(view(derivatives))
      given = c_loc(known)
    end if
    if (present(weights) .and. size(x) > 0) data%weights = c_loc(weights)
    if (present(groups) .and. size(x) > 0) data%groups = c_loc(groups)
    if (present(class_names) .and. size(y) > 0) then
      allocate (character(kind=c_char, len=size(class_names) * (len(class_names) + 1)) :: letters)
      allocate (names(size(class_names) + 1))
      names(size(names)) = c_null_ptr
      do k = 1, size(class_names)
        at = (k - 1) * (len(class_names) + 1) + 1
        letters(at:at + len(class_names)) = trim(class_names(k))//c_null_char
        names(k) = c_loc(letters(at:at))
      end do
      call c_f_pointer(data%y%data, labels, [size(y)])
      allocate (places(size(y)), source=labels - 1)
      data%y%data = c_loc(places)
      data%class_names = c_loc(names)
    end if
    bendfit_fit = c_fit(context%handle, data, given, c_null_ptr, model%handle)
  end function

  integer function bendfit_predict(context, model, x, y)
    type(bendfit_context), intent(in) :: context
    type(bendfit_model), intent(in) :: model
    real(dp), intent(in), contiguous, target :: x(:, :)
    real(dp), intent(out), contiguous, target :: y(..)
    bendfit_predict = c_predict(context%handle, model%handle, view(x), view(y))
  end function

  ! jacobian(i, j) or jacobian(i, j, k) is the derivative of row i's output k by input j.
  integer function bendfit_jacobian(context, model, x, y, jacobian)
    type(bendfit_context), intent(in) :: context
    type(bendfit_model), intent(in) :: model
    real(dp), intent(in), contiguous, target :: x(:, :)
    real(dp), intent(out), contiguous, target :: y(..), jacobian(..)
    bendfit_jacobian = c_jacobian(context%handle, model%handle, view(x), view(y), view(jacobian))
  end function

  integer function bendfit_interval(context, model, x, level, y, lower, upper)
    type(bendfit_context), intent(in) :: context
    type(bendfit_model), intent(in) :: model
    real(dp), intent(in), contiguous, target :: x(:, :)
    real(dp), intent(in) :: level
    real(dp), intent(out), contiguous, target :: y(..), lower(..), upper(..)
    bendfit_interval = c_interval(context%handle, model%handle, view(x), level, view(y), &
                                  view(lower), view(upper))
  end function

  ! jacobian(j, k) is the derivative of output k by input j.
  integer function bendfit_predict_row(context, model, x, y, jacobian, outside) result(status)
    type(bendfit_context), intent(in) :: context
    type(bendfit_model), intent(in) :: model
    real(dp), intent(in), contiguous :: x(:)
    real(dp), intent(out), contiguous :: y(:)
    real(dp), intent(out), optional :: jacobian(size(x), size(y))
    logical, intent(out), optional :: outside
    integer(c_int) :: flag
    flag = 1
    status = c_check_sizes(context%handle, model%handle, size(x, kind=c_int64_t), &
                           size(y, kind=c_int64_t))
    if (status == 0) status = c_predict_row(context%handle, model%handle, x, y, jacobian, flag)
    if (present(outside)) outside = flag /= 0
  end function

  ! hessian(i, j, k) is the second derivative of output k by inputs i and j.
  integer function bendfit_hessian(context, model, x, hessian) result(status)
    type(bendfit_context), intent(in) :: context
    type(bendfit_model), intent(in) :: model
    real(dp), intent(in), contiguous :: x(:)
    real(dp), intent(out), contiguous :: hessian(:, :, :)
    status = c_check_sizes(context%handle, model%handle, size(x, kind=c_int64_t), &
                           size(hessian, kind=c_int64_t) / max(1, size(x))**2)
    if (status == 0) status = c_hessian(context%handle, model%handle, x, hessian)
  end function

  ! Each input's share of what moves the predictions of x. A category's is at its first input.
  integer function bendfit_importance(context, model, x, importance, weights) result(status)
    type(bendfit_context), intent(in) :: context
    type(bendfit_model), intent(in) :: model
    real(dp), intent(in), contiguous, target :: x(:, :)
    real(dp), intent(out) :: importance(size(x, 2))
    real(dp), intent(in), optional, target :: weights(size(x, 1))
    type(dataset) :: data
    type(explanation) :: found
    type(effect), pointer :: effects(:)
    data = dataset(view(x), view(x))
    if (present(weights) .and. size(x) > 0) data%weights = c_loc(weights)
    importance = 0
    status = c_explain(context%handle, model%handle, data, found)
    if (status /= 0) return
    call c_f_pointer(found%effects, effects, [found%count])
    importance(effects%input + 1) = effects%importance
  end function

  integer function bendfit_save(context, model, path)
    type(bendfit_context), intent(in) :: context
    type(bendfit_model), intent(in) :: model
    character(*), intent(in) :: path
    bendfit_save = c_save(context%handle, model%handle, trim(path)//c_null_char)
  end function

  integer function bendfit_load(context, path, model)
    type(bendfit_context), intent(in) :: context
    character(*), intent(in) :: path
    type(bendfit_model), intent(out) :: model
    bendfit_load = c_load(context%handle, trim(path)//c_null_char, model%handle)
  end function

  ! NaN if the fit reported no such number.
  real(dp) function bendfit_report_number(model, name)
    type(bendfit_model), intent(in) :: model
    character(*), intent(in) :: name
    bendfit_report_number = c_report_number(model%handle, trim(name)//c_null_char)
  end function

end module
