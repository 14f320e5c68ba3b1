--  Calls Ada through a C function whose name looks like Ada's.
with Shapes;

procedure App is
   type Work is access function (Seed : Shapes.Sum) return Shapes.Sum;
   pragma Convention (C, Work);
   function Call (Callee : Work) return Shapes.Sum
     with Import, Convention => C, External_Name => "plain__call";
   Result : Shapes.Sum with Volatile;
begin
   Result := Call (Shapes.Measure'Access);
end App;
