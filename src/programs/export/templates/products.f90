! @notes
! Products with a matrix in Fortran, and the step from a member's terms to its sums, as in
! products.c.

! @combine
! A strip of out = start + in w, for a tile of rows.
pure recursive subroutine combine_tile(lines, width, in, stride, w, start, out)
  integer, value :: lines, width, stride
  real(dp), intent(in) :: in(stride, 0:*), w(0:lanes - 1, lines), start(0:lanes - 1)
  real(dp), intent(inout) :: out(0:width - 1, 0:*)
  real(dp) :: total(0:lanes - 1, 0:tile - 1)
  integer(int64) :: i, r, l
  !GCC$ unroll 4
  do l = 0, lanes - 1
    !GCC$ unroll 6
    do r = 0, tile - 1
      total(l, r) = start(l)
    end do
  end do
  do i = 1, lines
    !GCC$ unroll 4
    do l = 0, lanes - 1
      !GCC$ unroll 6
      do r = 0, tile - 1
        total(l, r) = total(l, r) + in(i, r) * w(l, i)
      end do
    end do
  end do
  out(:lanes - 1, :tile - 1) = total
end subroutine

! The same for one row, in four sums that do not wait for each other.
pure recursive subroutine combine_row(lines, in, w, start, out)
  integer, value :: lines
  real(dp), intent(in) :: in(lines), w(0:lanes - 1, lines), start(0:lanes - 1)
  real(dp), intent(out) :: out(0:lanes - 1)
  real(dp), dimension(0:lanes - 1) :: a, b, c, d
  integer(int64) :: i, l
  !GCC$ unroll 4
  do l = 0, lanes - 1
    a(l) = start(l)
    b(l) = 0
    c(l) = 0
    d(l) = 0
  end do
  do i = 1, lines - 3, 4
    !GCC$ unroll 4
    do l = 0, lanes - 1
      a(l) = a(l) + in(i) * w(l, i)
      b(l) = b(l) + in(i + 1) * w(l, i + 1)
      c(l) = c(l) + in(i + 2) * w(l, i + 2)
      d(l) = d(l) + in(i + 3) * w(l, i + 3)
    end do
  end do
  do i = lines - mod(lines, 4) + 1, lines
    !GCC$ unroll 4
    do l = 0, lanes - 1
      a(l) = a(l) + in(i) * w(l, i)
    end do
  end do
  !GCC$ unroll 4
  do l = 0, lanes - 1
    out(l) = (a(l) + b(l)) + (c(l) + d(l))
  end do
end subroutine

! out = start + in w. The matrix w has the first strip of lanes of all its lines, then the second,
! and so on.
pure recursive subroutine combine(rows, lines, width, in, stride, w, start, out)
  integer, value :: rows, lines, width, stride
  real(dp), intent(in) :: in(stride, rows), w(0:lines * width - 1), start(0:width - 1)
  real(dp), intent(out) :: out(0:width - 1, rows)
  integer :: tiled, r, s
  tiled = rows - mod(rows, tile)
  do s = 0, merge(width - 1, -1, tiled > 0), lanes
    do r = 1, tiled, tile
      call combine_tile(lines, width, in(1, r), stride, w(s * lines), start(s), out(s, r))
    end do
  end do
  do r = tiled + 1, rows
    do s = 0, width - 1, lanes
      call combine_row(lines, in(1, r), w(s * lines), start(s), out(s, r))
    end do
  end do
end subroutine

! @dots
! out = w in: the dot product of one span with each line of a matrix.
pure recursive subroutine dots(lines, width, in, w, out)
  integer, value :: lines, width
  real(dp), intent(in) :: in(0:lanes - 1, *), w(0:lanes - 1, lines, *)
  real(dp), intent(out) :: out(lines)
  real(dp) :: a(0:lanes - 1)
  integer(int64) :: i, s, l
  do i = 1, lines
    !GCC$ unroll 4
    do l = 0, lanes - 1
      a(l) = 0
    end do
    do s = 1, width / lanes
      !GCC$ unroll 4
      do l = 0, lanes - 1
        a(l) = a(l) + in(l, s) * w(l, i, s)
      end do
    end do
    out(i) = ((a(0) + a(4)) + (a(2) + a(6))) + ((a(1) + a(5)) + (a(3) + a(7)))
  end do
end subroutine

! @few-sums: dots
pure recursive subroutine MEMBER_weigh(rows, piece, terms, sums)
  integer, value :: rows, piece
  real(dp), intent(in) :: terms(MEMBER_span, rows)
  real(dp), intent(out) :: sums(MEMBER_pitch, rows)
  integer :: r, w
  w = piece * MEMBER_span * MEMBER_pitch
  do r = 1, rows
    call dots(MEMBER_sums, MEMBER_span, terms(1, r), MEMBER_weights(w), sums(1, r))
  end do
end subroutine

! @few-weights
! The weights of a piece's terms in sum k.
pure recursive subroutine MEMBER_weights_in(piece, k, out)
  integer, value :: piece, k
  real(dp), intent(out) :: out(0:MEMBER_span - 1)
  integer(int64) :: s, l, w
  w = piece * MEMBER_span * MEMBER_pitch + k * lanes
  do s = 0, MEMBER_span - 1, lanes
    !GCC$ unroll 4
    do l = 0, lanes - 1
      out(s + l) = MEMBER_weights(w + s * MEMBER_sums + l)
    end do
  end do
end subroutine

! @many-sums: combine
pure recursive subroutine MEMBER_weigh(rows, piece, terms, sums)
  integer, value :: rows, piece
  real(dp), intent(in) :: terms(MEMBER_span, rows)
  real(dp), intent(out) :: sums(MEMBER_pitch, rows)
  call combine(rows, MEMBER_span, MEMBER_pitch, terms, MEMBER_span, &
               MEMBER_weights(piece * MEMBER_span * MEMBER_pitch), MEMBER_zeros, sums)
end subroutine

! @many-weights
! The weights of a piece's terms in sum k.
pure recursive subroutine MEMBER_weights_in(piece, k, out)
  integer, value :: piece, k
  real(dp), intent(out) :: out(MEMBER_span)
  integer :: w
  w = (piece * MEMBER_pitch + k - mod(k, lanes)) * MEMBER_span + mod(k, lanes)
  out = MEMBER_weights(w:w + (MEMBER_span - 1) * lanes:lanes)
end subroutine

! @add-sums
pure recursive subroutine MEMBER_add_piece(rows, piece, terms, sums, spare)
  integer, value :: rows, piece
  real(dp), intent(in) :: terms(MEMBER_span, rows)
  real(dp), intent(inout) :: sums(MEMBER_pitch * rows)
  real(dp), intent(out) :: spare(MEMBER_pitch * rows)
  call MEMBER_weigh(rows, piece, terms, spare)
  sums = sums + spare
end subroutine

