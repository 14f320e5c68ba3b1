mod shapes {
    pub struct Ruler(pub u64);

    impl Ruler {
        #[inline(always)]
        pub fn slide(&mut self) {
            while self.0 > 0 {
                unsafe { std::arch::asm!("/* {0} */", inout(reg) self.0) };
                self.0 -= 1;
            }
        }
    }

    #[inline(never)]
    pub fn measure(turns: u64) {
        Ruler(turns).slide();
    }
}

fn main() {
    shapes::measure(std::hint::black_box(1 << 30));
}
