program exchange
  use iso_c_binding
  use mpi
  implicit none
  interface
    subroutine guest_start() bind(c)
    end subroutine
    type(c_ptr) function guest_mpi_calls() bind(c)
      import
    end function
    subroutine puts(text) bind(c)
      import
      type(c_ptr), value :: text
    end subroutine
  end interface
  integer :: error, total

  call MPI_Init(error)
  call guest_start()
  call MPI_Allreduce(21, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  if (total == 42) call puts(guest_mpi_calls())
  call MPI_Finalize(error)
end program
