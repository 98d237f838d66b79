! @notes
! A network's bends in Fortran, as in bends.c.

! @segment
! The place of the last of `count` segments whose lower edge is not above u, or else of the first.
pure recursive integer function find_segment(segments, count, u) result(at)
  real(dp), intent(in) :: segments(0:*)
  integer, value :: count
  real(dp), value :: u
  at = 0
  do while (count > 1)
    at = at + merge(1, 0, u >= segments(at + 5 * (count / 2))) * 5 * (count / 2)
    count = count - count / 2
  end do
end function

! @bends: segment
! The first layer reads features: the first curves, the second curves and the clipped inputs. If
! present, `slopes` gets the derivative of each by its own input, for one row.
pure recursive subroutine MEMBER_clip(rows, u, features, slopes)
  integer, value :: rows
  real(dp), intent(in) :: u(0:span - 1, rows)
  real(dp), intent(inout) :: features(0:MEMBER_stride - 1, rows)
  real(dp), intent(inout), optional :: slopes(0:MEMBER_features - 1)
  real(dp) :: z, shrink
  integer :: r, j
  do r = 1, rows
    do j = 0, ni - 1
      z = (u(j, r) - MEMBER_clips(2 * j)) * MEMBER_clips(2 * j + 1)
      z = merge(sign(1e9_dp, z), z, abs(z) > 1e9_dp)
      shrink = 3 / sqrt(9 + z * z)
      features(2 * MEMBER_bent + j, r) = z * shrink
      if (present(slopes)) slopes(2 * MEMBER_bent + j) = MEMBER_clips(2 * j + 1) * shrink**3
    end do
  end do
end subroutine

! For each bent input and row: where its segment is in MEMBER_curves, and how far along that it is.
pure recursive subroutine MEMBER_place(rows, bent, u, places)
  integer, value :: rows, bent
  real(dp), intent(in) :: u(0:span - 1, rows)
  real(dp), intent(out) :: places(2, rows, 0:bent - 1)
  integer :: b, r, first, s
  do b = 0, bent - 1
    first = 5 * MEMBER_segments * b
    do r = 1, rows
      s = first + find_segment(MEMBER_curves(first), MEMBER_segments, u(MEMBER_sources(b), r))
      places(1, r, b) = s
      places(2, r, b) = u(MEMBER_sources(b), r) - MEMBER_curves(s)
    end do
  end do
end subroutine

pure recursive subroutine MEMBER_bend(rows, bent, places, features, slopes)
  integer, value :: rows, bent
  real(dp), intent(in) :: places(2, rows, 0:bent - 1)
  real(dp), intent(inout) :: features(0:MEMBER_stride - 1, rows)
  real(dp), intent(inout), optional :: slopes(0:MEMBER_features - 1)
  integer :: b, r, s
  do b = 0, bent - 1
    do r = 1, rows
      s = int(places(1, r, b))
      features(b, r) = MEMBER_curves(s + 1) + MEMBER_curves(s + 2) * places(2, r, b)
      features(bent + b, r) = MEMBER_curves(s + 3) + MEMBER_curves(s + 4) * places(2, r, b)
      if (.not. present(slopes)) cycle
      slopes(b) = MEMBER_curves(s + 2)
      slopes(bent + b) = MEMBER_curves(s + 4)
    end do
  end do
end subroutine

pure recursive subroutine MEMBER_differentiate_bent(u, sums, work, jacobian)
  real(dp), intent(in) :: u(span)
  real(dp), intent(inout) :: sums(MEMBER_pitch), jacobian(MEMBER_sums, 0:ni - 1)
  real(dp), intent(inout) :: work(0:*)
  real(dp) :: slopes(0:MEMBER_features - 1), pull(MEMBER_sums, 0:MEMBER_features - 1)
  integer :: f, j, b
  call MEMBER_clip(1, u, work, slopes)
  call MEMBER_bend(1, MEMBER_bent, work(MEMBER_stride), work, slopes)
  pull = 0
  call MEMBER_add(1, work, sums, work(MEMBER_stride + MEMBER_places), pull)
  do f = 0, MEMBER_features - 1
    j = f - 2 * MEMBER_bent
    b = merge(f, f - MEMBER_bent, f < MEMBER_bent)
    if (j < 0) j = MEMBER_sources(b)
    jacobian(:, j) = jacobian(:, j) + pull(:, f) * slopes(f)
  end do
end subroutine

! If MEMBER_follows is 1, the member before had the same knots and clips, and left its places and
! clipped inputs in `work`.
pure recursive subroutine MEMBER_add_bent(rows, u, sums, work, jacobian)
  integer, value :: rows
  real(dp), intent(in) :: u(span, rows)
  real(dp), intent(inout) :: sums(MEMBER_pitch, rows)
  real(dp), intent(inout) :: work(0:*)
  real(dp), intent(inout), optional :: jacobian(MEMBER_sums, ni)
  if (MEMBER_follows == 0) call MEMBER_place(rows, MEMBER_bent, u, work(rows * MEMBER_stride))
  if (present(jacobian)) then
    call MEMBER_differentiate_bent(u, sums, work, jacobian)
  else
    if (MEMBER_follows == 0) call MEMBER_clip(rows, u, work)
    call MEMBER_bend(rows, MEMBER_bent, work(rows * MEMBER_stride), work)
    call MEMBER_add(rows, work, sums, work(rows * (MEMBER_stride + MEMBER_places)))
  end if
end subroutine
