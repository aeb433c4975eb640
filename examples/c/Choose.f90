! Chooses the device that the first argument names, or else BERTH_DEVICE, through the C interface.
program choose
  use berth
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none

  character(:), allocatable :: selector
  type(berth_limits) :: limits
  integer :: length

  call get_command_argument(1, length=length)
  allocate (character(length) :: selector)
  if (length > 0) call get_command_argument(1, selector)
  call check(berth_initialize_with(selector//c_null_char, 0_c_int64_t))
  deallocate (selector)
  call check(berth_get_limits(limits=limits, size=c_sizeof(limits)))
  print '(2a, i0, a)', berth_string(berth_current_device()), ' has ', limits%compute_units, ' compute units'

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == 0) return
    write (error_unit, '(2a)') 'error: ', berth_string(berth_last_error())
    stop status, quiet = .true.
  end subroutine
end program
