"""How much more labelled data should we collect?"""
