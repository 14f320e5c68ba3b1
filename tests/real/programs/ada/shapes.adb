package body Shapes is
   function Spin (Seed : Sum) return Sum with Inline_Always;

   function Spin (Seed : Sum) return Sum is
      Total : Sum := Seed with Volatile;
   begin
      for Step in Sum range 1 .. 100_000_000 loop
         Total := Total * 3 + Step;
      end loop;
      return Total;
   end Spin;

   function Measure (Seed : Sum) return Sum is
   begin
      return Spin (Seed) + 1;
   end Measure;
end Shapes;
