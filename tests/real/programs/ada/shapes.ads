package Shapes is
   type Sum is mod 2**64;
   function Measure (Seed : Sum) return Sum with Convention => C;
end Shapes;
