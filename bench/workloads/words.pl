# Work for the interpreter: strings, patterns, hashes, sorting and calls.
use strict;
use warnings;

sub fibonacci { my $n = shift; return $n < 2 ? $n : fibonacci($n - 1) + fibonacci($n - 2) }

srand 1;
my $total = 0;
for (1 .. 20) {
	my %count;
	my $text = join ' ', map { sprintf '%x-%d', rand 4096, rand 20 } 1 .. 40_000;
	$count{ uc $1 }++ while $text =~ /([0-9a-f]+-\d+)/g;
	my @ranked = sort { $count{$b} <=> $count{$a} or $a cmp $b } keys %count;
	$total += @ranked + fibonacci(22);
}
print "$total\n";
